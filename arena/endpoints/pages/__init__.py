from arena.endpoints.pages import endpoints, runs

ROUTES = [*endpoints.ROUTES, *runs.ROUTES]
