from arena.accounts.pages import account, members, sign_in

ROUTES = [*account.ROUTES, *members.ROUTES]
PUBLIC_ROUTES = sign_in.ROUTES
