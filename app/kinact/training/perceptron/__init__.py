"""The perceptron that supplements the templates of gestures with many action points."""
