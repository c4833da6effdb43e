// The mutator.
// Compiled when a campaign starts, in one unit with the targets, which is several times quicker.
#include "fuzz/mutate/mutator.cpp"

#include "fuzz/mutate/dump_edits.cpp"
#include "fuzz/mutate/library_form.cpp"
#include "fuzz/mutate/search_space.cpp"
#include "fuzz/mutate/sparse_edits.cpp"
#include "fuzz/mutate/transactions_and_scripts.cpp"
#include "fuzz/mutate/value_edits.cpp"
