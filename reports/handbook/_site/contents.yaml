# The handbook's parts and their chapters, in order. A chapter is config/handbook/<name>.yaml and reports/handbook/<name>.qmd.
Working with data: [practice, data, eda]
Inference: [probability, inference, regression, generalized-models, causal, bayes]
Prediction: [model-selection, classification, trees, learning-settings, deep-learning]
Finding structure: [linear-algebra, distances, clustering, dimension, topology]
From data to decisions: [optimization, simulation, decisions, graphs, streaming]
