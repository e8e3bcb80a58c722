"""The confined process that runs programs, and its pipe (SPEC.md, "The worker").

In the host: `launch` starts the template, `handle` is one worker, `decoder` reads what it sends.
In the template: `boot`, then `template`, which forks workers.
In a worker: `confinement`, then `serve`, which writes with `encoder`.
"""
