"""The experiments of Pavlov and Smyth, "Approximate Query Answering by Model Averaging"."""
