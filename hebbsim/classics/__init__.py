"""The classic learners, with scikit-learn's habits. The engine does not import them."""

from hebbsim.classics.autoencoder import StackedAutoencoder
from hebbsim.classics.boltzmann import BoltzmannMachine
from hebbsim.classics.hopfield import Hopfield
from hebbsim.classics.multilayer import Multilayer
from hebbsim.classics.perceptron import Perceptron
from hebbsim.classics.stripes import StripeDetector

__all__ = [
    "BoltzmannMachine",
    "Hopfield",
    "Multilayer",
    "Perceptron",
    "StackedAutoencoder",
    "StripeDetector",
]
