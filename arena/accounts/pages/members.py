"""An arena's members, invitations and join link."""

from litestar import get, post
from litestar.params import FromPath

from arena.accounts.ops import joining, members
from arena.accounts.structs import JoinLimits
from arena.arenas.ops.access import arena_for
from arena.base.addresses import direct_to_loopback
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
        join_link=await joining.link_of(caller, name),
        join_requests=await joining.requests(caller, name),
        usual=JoinLimits(),
        has_mail=bool(caller.settings.smtp_url),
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


@post("/arenas/{name:str}/join-link")
async def make_join_link(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    new = await joining.make_link(caller, name, converted(form.filled(*JoinLimits.__struct_fields__), JoinLimits))
    return page(request, "accounts/join_link.html", new=new, name=name, is_local=bool(direct_to_loopback(new.link)))


@post("/arenas/{name:str}/join-link/revoke")
async def revoke_join_link(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    await joining.revoke_link(caller, name)
    return redirect(request, f"/arenas/{name}/members", "The join link is revoked. Those who have joined stay.")


@post("/arenas/{name:str}/join-requests/{id:int}")
async def decide_join_request(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    approved = "approve" in await Form.of(request)
    await joining.decide(caller, name, id, approved=approved)
    return redirect(request, f"/arenas/{name}/members", "Approved. They can sign in now." if approved else "Declined.")
