"""Record or check Sabline's result on AgentDojo: see docs/agentdojo.md."""

from evals.agentdojo.command import main

if __name__ == "__main__":
    main()
