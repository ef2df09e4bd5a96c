@param String why
If a policy gives a parked queue a delivery limit, each reading brings its messages closer to being dropped.
The console cannot check for one (${why}), so it reads them only when you ask.
