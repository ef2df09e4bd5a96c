@param String why
The console reads parked messages here only when you ask. If a policy sets a delivery limit on the parked
queue, each reading brings them closer to being dropped, and it cannot check that: ${why}.
