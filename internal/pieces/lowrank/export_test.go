package lowrank

var Skew = skew
