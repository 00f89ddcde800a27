"""hebbsim train arm --agent hebbian:examples/my_rule.py:MyRule"""

from hebbsim.agents import Rule, per_synapse, shared


class MyRule(Rule):
    rate = 2.0  # a parameter, so --set rate=1 works
    baseline = shared()
    trace = per_synapse()

    def modulator(self, reward, dt):
        surprise = reward - self.baseline
        self.baseline += surprise * dt / 0.2
        return surprise

    def synapse(self, pre, noise, weight, modulator, dt):
        self.trace += (pre * noise - self.trace) * dt / 0.06
        return self.rate * (modulator * self.trace - 0.02 * weight) * dt
