"""One's own account, and for admins everyone's, and the doctor."""

from litestar import get, post
from litestar.params import FromPath

from arena.accounts.ops import sign_in, tokens, users
from arena.maintenance.ops import doctor
from arena.reports.ops import vote_requests
from arena.web.forms import Form
from arena.web.rendering import SIGN_IN_COOKIE, Html, address_of, page, redirect, signed_in
from arena.web.requests import Calling, Cursor, Request


@get("/account")
async def account(caller: Calling, request: Request, cursor: Cursor = 0) -> Html:
    reminders = await vote_requests.wanted(caller) if caller.settings.smtp_url else {}
    return page(request, "accounts/account.html", tokens=await tokens.page(caller, cursor), reminders=reminders)


@post("/account/password")
async def change_password(caller: Calling, request: Request) -> Html:
    form = await Form.of(request)
    secret = await sign_in.change_password(caller, form["current"], form["password"], address_of(request))
    return signed_in(request, secret, "/account", "Password changed. You are signed out everywhere else.")


@post("/account/tokens")
async def create_token(caller: Calling, request: Request) -> Html:
    form = await Form.of(request)
    token = await tokens.create(caller, form["name"], read_only="read_only" in form)
    return page(request, "web/secret.html", what="Your token", secret=token.token, listed_at="/account")


@post("/account/tokens/{id:int}/revoke")
async def revoke_token(caller: Calling, request: Request, id: FromPath[int]) -> Html:
    await tokens.revoke(caller, id)
    return redirect(request, "/account", "Token revoked.")


@post("/sign-out")
async def sign_out(caller: Calling, request: Request) -> Html:
    await sign_in.sign_out(caller, request.cookies[SIGN_IN_COOKIE])
    response = redirect(request, "/sign-in", "You are signed out.")
    response.delete_cookie(SIGN_IN_COOKIE)
    return response


@get("/users")
async def list_users(caller: Calling, request: Request, cursor: Cursor = 0) -> Html:
    return page(request, "accounts/users.html", users=await users.page(caller, cursor))


@post("/users/{id:int}/admin")
async def set_admin(caller: Calling, request: Request, id: FromPath[int]) -> Html:
    changed = await users.set_admin(caller, id, "is_admin" in await Form.of(request))
    return redirect(request, "/" if changed.id == caller.user.id else "/users", "Saved.")


@post("/users/{id:int}/reset-link")
async def reset_link(caller: Calling, request: Request, id: FromPath[int]) -> Html:
    new = await users.reset_link(caller, id)
    return page(request, "web/secret.html", what="Their reset link", secret=new.link, expires_at=new.expires_at)


@post("/users/{id:int}/remove")
async def remove_user(caller: Calling, request: Request, id: FromPath[int]) -> Html:
    await users.remove(caller, id, anonymous="anonymous" in await Form.of(request))
    return redirect(request, "/users", "Account removed. Its votes stay.")


@get("/doctor")
async def examine(caller: Calling, request: Request) -> Html:
    return page(request, "maintenance/doctor.html", diagnoses=await doctor.examine(caller))
