"""The bodies and their scenes. `import hebbsim` registers them with Gymnasium."""
