package program

// Record is Build without the passes: every step as it was written, run for each member.
var Record = record

// Philox is exported for its known answers.
var Philox = philox
