from arena.voting.pages import battles, voting

ROUTES = [*battles.ROUTES, *voting.ROUTES]
