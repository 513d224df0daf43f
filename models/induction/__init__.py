"""Role induction (Titov and Klementiev)."""

PIECES = {
    "argument_key": "function(argument) that gives an argument's key, a Key or a string",
    "fillers": "dict from a name to a function(argument) that describes the filler as a string",
    "partition_prior": "function(similarity) that samples a verb's partition from a ChineseRestaurant",
    "similarity_prior": "function(pairs) that samples the keys' similarities from a Gamma, or fixes it",
    "presence_prior": "function() that samples the chance that a role appears from a Beta, or fixes it",
    "repeat_prior": "function() that samples the chance that a role appears again from a Beta, or fixes it",
    "key_prior": "function(keys) that samples the choice of key from a symmetric Dirichlet, or is uniform",
    "filler_prior": "function(name, base) that samples a role's distribution of fillers from a Dirichlet",
    "agreement_weight": "the weight of the crosslingual penalty, a positive number",
}
