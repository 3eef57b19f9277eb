"""An arena's members and invitations."""

from litestar import get, post
from litestar.params import FromPath

from arena.accounts.ops import members
from arena.arenas.ops.access import arena_for
from arena.base.roles import Role
from arena.web.forms import Form, converted
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Request


@get("/arenas/{name:str}/members")
async def list_members(caller: Calling, request: Request, name: FromPath[str], cursor: Cursor = 0) -> Html:
    return page(
        request,
        "accounts/members.html",
        arena=await arena_for(caller, name, "owner"),
        members=await members.page(caller, name, cursor),
        invitations=await members.invitations(caller, name),
    )


@post("/arenas/{name:str}/members/{id:int}")
async def change_member(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    form = await Form.of(request)
    if "remove" not in form and "role" in form and not form.changed("role"):
        return redirect(request, f"/arenas/{name}/members", "Nothing was changed.")
    role: Role | None = None if "remove" in form else converted(form["role"], Role)
    await members.set_role(caller, name, id, role, anonymous=form["remove"] == "anonymous")
    to = "/" if id == caller.user.id else f"/arenas/{name}/members"
    return redirect(request, to, "Role changed." if role else "Member removed. Their votes stay.")


@post("/arenas/{name:str}/invitations")
async def invite(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    new = await members.invite(caller, name, form["email"], converted(form["role"], Role))
    what, listed_at = f"The invitation for {form['email']}", f"/arenas/{name}/members"
    return page(request, "web/secret.html", what=what, secret=new.link, expires_at=new.expires_at, listed_at=listed_at)


@post("/arenas/{name:str}/invitations/{id:int}/withdraw")
async def withdraw(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    await members.withdraw_invitation(caller, name, id)
    return redirect(request, f"/arenas/{name}/members", "Invitation withdrawn.")
