"""The HMM that clusters words."""

PIECES = {
    "states": "states per class of word: {'punctuation': 5, 'function': 30, 'content': 45}, or one number",
    "word_class": "function(word, usual_class) that names the class of a word, for a split of your own",
    "initial_prior": "function(states) that samples the distribution of first states",
    "transition_prior": "function(states) that samples the transition matrix",
    "emission_prior": "function(block) that samples the emission matrix of one class of words",
}
