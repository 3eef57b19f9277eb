import base64
import email.policy
import hmac
import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from arena.accounts.mail import Mail, send_mail, try_server
from arena.config import Settings
from arena.errors import InvalidInput, Unavailable
from arena.reports.ops import deliveries, making
from arena.reports.webhooks import check_kind
from testbed.harness import Site, Team, fresh_database, ok, refused


class Clock:
    def __init__(self, now):
        self.set(now)

    def set(self, now):
        self.now = datetime.fromisoformat(now).replace(tzinfo=UTC)

    def __call__(self):
        return self.now


def do_what_is_due(site):
    for due, do in ((making.due, making.make_weekly), (deliveries.due, deliveries.deliver)):
        while subjects := site.run(due(site.runtime)):
            site.run(do(site.runtime, subjects[0]))


def let_the_workers_finish(site):
    for _ in range(600):
        if not (site.run(making.due(site.runtime)) or site.run(deliveries.due(site.runtime))):
            return
        time.sleep(0.1)
    pytest.fail("the workers left work undone")


def schedule(team, **fields):
    ok(team.owner.api.put(f"{team.path}/schedule", json=fields))


def send_one(team):
    ok(team.post("/reports", None, send=True))
    do_what_is_due(team.site)


def test_three_weeks_with_a_clock_change_two_workers_and_a_restart_give_three_mails(postgres, mailbox):
    url, clock = fresh_database(postgres), Clock("2027-03-19 12:00")

    def server():
        return Site.running(url, with_worker=True, clock=clock, **mailbox.settings)

    def pass_through(site, *moments):
        counts = []
        for moment in moments:
            clock.set(moment)
            let_the_workers_finish(site)
            counts.append(len(mailbox.mails))
        return counts

    with server() as site, server():
        team = site.team()
        schedule(team, day="monday", hour=9, zone="Europe/Paris")
        team.add_votes(12, time="2027-03-20")
        assert pass_through(site, "2027-03-22 07:59", "2027-03-22 08:00", "2027-03-22 09:00") == [0, 1, 1]
    with server() as site, server():
        # Summer time has begun, so nine o'clock is an hour earlier in UTC. Then the clock is set back.
        assert pass_through(site, "2027-03-29 06:59", "2027-03-29 07:00", "2027-03-29 06:30") == [1, 2, 2]
        assert pass_through(site, "2027-03-29 08:00", "2027-04-05 07:00", "2027-04-11 23:00") == [2, 3, 3]
        archive = Team(site, team.name).get("/reports")["items"]
    assert [report["week"] for report in archive] == ["2027-W14", "2027-W13", "2027-W12"]
    days = [mail["Subject"].partition("week to ")[2].partition(" 2027")[0] for mail in mailbox.mails]
    assert days == ["22 March", "29 March", "5 April"]


def test_missed_weeks_are_caught_up_each_with_its_own_votes_and_with_no_mail_the_archive_fills(own_site):
    clock = Clock("2027-03-02 12:00")
    with own_site(clock=clock) as site:
        team = site.team()
        schedule(team)
        team.add_votes(5, time="2027-03-03")
        team.add_votes(7, time="2027-03-16")
        clock.set("2027-03-23 12:00")
        do_what_is_due(site)
        made = [team.get(f"/reports/{entry['id']}") for entry in team.get("/reports")["items"][::-1]]
        assert [(report["new_votes"], report["standings"]["votes"]) for report in made] == [(5, 5), (0, 5), (7, 12)]

        schedule(team, day="friday")
        clock.set("2027-03-27 12:00")
        do_what_is_due(site)
        assert (len(team.get("/reports")["items"]), team.get("/deliveries")["items"]) == (3, [])


def test_a_mail_has_text_and_a_chart_keeps_names_as_text_and_its_link_unsubscribes(own_site, mailbox):
    with own_site(**mailbox.settings) as site:
        team, name = site.team(), "=?utf-8?q?x=0ABcc:_y?= é"
        team.add_votes(12, a=name)
        send_one(team)
        [mail] = mailbox.mails
        assert mail["To"] == team.owner.email
        assert name in mail["Subject"].replace("\u200b", "")
        assert name in mail.get_body(["plain"]).get_content()
        assert 'bgcolor="#2f5bd3"' in mail.get_body(["html"]).get_content()

        link, stranger = mail["List-Unsubscribe"].strip("<>"), site.client()
        ok(stranger.get(link))
        assert team.get("/subscription") == {"subscribed": True}
        ok(stranger.post(link, data={"List-Unsubscribe": "One-Click"}))
        send_one(team)
        assert len(mailbox.mails) == 1


def test_a_failed_delivery_is_shown_to_the_owner_retried_and_given_up_in_the_end(own_site, mailbox):
    clock, mailbox.refusing = Clock("2027-03-02 12:00"), True
    with own_site(clock=clock, **mailbox.settings) as site:
        team = site.team()
        schedule(team, enabled=False)
        send_one(team)
        assert "Try later" in ok(team.owner.web.get(f"{team.path}/reports"))
        for _ in range(9):
            clock.now += timedelta(days=1)
            do_what_is_due(site)
        [delivery] = team.get("/deliveries")["items"]
        assert (delivery["state"], delivery["attempts"]) == ("failed", 7)

        mailbox.refusing = False
        ok(team.post(f"/deliveries/{delivery['id']}/retry", None))
        do_what_is_due(site)
        assert (len(mailbox.mails), team.get("/deliveries")["items"][0]["state"]) == (1, "sent")


def test_mail_is_not_sent_to_a_server_whose_certificate_is_unknown(own_site, mailbox, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with own_site(**mailbox.settings) as site:
        team = site.team()
        send_one(team)
        assert "CERTIFICATE_VERIFY_FAILED" in team.get("/deliveries")["items"][0]["error"]


def mail_to(site, mailbox, address, **changes):
    mail = Mail("key", address, "Subject", "Text", "<p>Text</p>", "http://127.0.0.1/unsubscribe")
    site.run(send_mail(Settings(**mailbox.settings | changes), mail))


@pytest.mark.parametrize("mailbox", ["smtp", "smtps"], indirect=True)
def test_mail_goes_over_tls_with_a_password_and_refusals_are_in_words(site, mailbox):
    mail_to(site, mailbox, "jo@example.org")
    with pytest.raises(Unavailable, match="refused the user or password in ARENA_SMTP_URL, with code 535"):
        mail_to(site, mailbox, "jo@example.org", smtp_url=mailbox.settings["smtp_url"].replace("p%40ss", "wrong"))
    with pytest.raises(Unavailable) as refusal:
        mail_to(site, mailbox, "gone@example.org")
    assert str(refusal.value) == "The mail server refused this address, with code 550: 5.1.1 No such user"
    assert mailbox.recipients == ["jo@example.org"]


def test_addresses_may_have_letters_beyond_ascii(site, mailbox):
    for address in ("jo@müller.example", "jo@straße.example", "jörg@example.org"):
        mail_to(site, mailbox, address, mail_from='"Müller, Arena" <arena@müller.example>')
    assert mailbox.recipients == ["jo@xn--mller-kva.example", "jo@xn--strae-oqa.example", "jörg@example.org"]
    [sender] = mailbox.mails[0]["From"].addresses
    assert (sender.display_name, sender.addr_spec) == ("Müller, Arena", "arena@xn--mller-kva.example")
    assert mailbox.mails[0]["To"] == "jo@xn--mller-kva.example"
    assert "jörg@example.org".encode() in mailbox.mails[2].as_bytes(policy=email.policy.SMTPUTF8)


def hook(site, team, kind, url):
    return site.run(deliveries.add_webhook(site.runtime.operator, team.name, kind, url))


def test_a_webhook_with_a_bracket_in_its_password_can_be_listed(site, team):
    hook(site, team, "slack", "http://user:pa[ss@127.0.0.1:9/never-called")
    assert [each["host"] for each in team.get("/webhooks")] == ["127.0.0.1"]


def test_a_json_webhook_is_signed_and_keeps_its_id_through_a_retry(own_site, receiver):
    with own_site() as site:
        team, receiver.status = site.team(), 307
        secret = hook(site, team, "json", receiver.url).secret
        send_one(team)
        [delivery] = team.get("/deliveries")["items"]
        assert delivery["error"] == "The webhook answered with status 307."
        assert "secret-path" not in str(team.get("/webhooks")) + ok(team.owner.web.get(f"{team.path}/reports"))
        receiver.status = 204
        ok(team.post(f"/deliveries/{delivery['id']}/retry", None))
        do_what_is_due(site)

    (first, _), (headers, body) = receiver.posts
    signed = f"{headers['Webhook-Id']}.{headers['Webhook-Timestamp']}.".encode() + body
    digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["Webhook-Signature"] == "v1," + base64.b64encode(digest).decode()
    assert (headers["Webhook-Id"], json.loads(body)["report"]["arena"]) == (first["Webhook-Id"], team.name)


def test_an_owner_reads_a_report_and_sends_that_same_one_once(own_site, receiver):
    with own_site() as site:
        team = site.team()
        hook(site, team, "json", receiver.url)
        team.add_votes(12)
        path = f"/reports/{ok(team.post('/reports', None))['id']}"
        read = team.get(path)
        team.add_votes(5, winner="b")
        assert ["Send this report" in ok(each.web.get(team.path + path)) for each in (team.owner, team.viewer)] == [
            True,
            False,
        ]
        assert team.owner.web.post(f"{team.path}{path}/send").status_code == 303
        assert "sent already" in refused(team.post(f"{path}/send", None), 409)
        do_what_is_due(site)
        assert [json.loads(body)["report"] for _, body in receiver.posts] == [read]
        assert team.get("/report")["new_votes"] == 5


def test_a_name_cannot_mention_or_link_in_a_chat_message(own_site, receiver):
    with own_site() as site:
        team = site.team()
        hook(site, team, "slack", receiver.url)
        team.add_votes(12, a="<!channel> @here & co")
        send_one(team)
    message = json.loads(receiver.posts[0][1])
    assert "&lt;!channel&gt; @\u200bhere &amp; co" in message["text"]
    assert message["mrkdwn"] is False


def test_each_chat_program_gets_the_body_that_it_documents(own_site, receiver):
    with own_site() as site:
        team, name = site.team(), "<users/all> @everyone ```"
        for kind in ("teams", "google_chat", "discord"):
            hook(site, team, kind, receiver.url)
        team.add_votes(12, a=name)
        for n in range(9):
            team.add_votes(2, a="plover", b=f"{n} {'long ' * 38}name", winner="tie")
        send_one(team)
    teams, google, discord = (json.loads(body) for _, body in receiver.posts)
    link = f"{site.url}{team.path}/reports/1"

    [attachment] = teams["attachments"]
    assert (teams["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    assert (attachment["content"]["type"], attachment["content"]["actions"][0]["url"]) == ("AdaptiveCard", link)
    assert name in attachment["content"]["body"][1]["inlines"][0]["text"]

    assert (list(google), discord["allowed_mentions"]) == (["text"], {"parse": []})
    assert len(discord["content"]) <= 2000 < len(google["text"])
    for text in (google["text"], discord["content"]):
        assert (text.count("```"), text.endswith(link), "<users" in text, "@everyone" in text) == (
            2,
            True,
            False,
            False,
        )


def test_a_chat_programs_address_is_refused_under_another_kind():
    with pytest.raises(InvalidInput, match="belongs to Microsoft Teams"):
        check_kind("slack", "https://prod-1.westeurope.logic.azure.com/workflows/made-up")
    check_kind("slack", "https://discord.com/api/webhooks/1/made-up/slack")


def test_a_webhook_needs_a_web_address(site, team):
    response = site.person("admin").api.post(f"{team.path}/webhooks", json={"kind": "json", "url": "not an address"})
    assert "such as https://" in refused(response, 400)


def test_a_new_arena_reports_on_the_next_monday_without_being_asked(own_site):
    clock = Clock("2027-03-02 12:00")
    with own_site(clock=clock) as site:
        team = site.team()
        clock.set("2027-03-09 12:00")
        do_what_is_due(site)
        assert [report["until"] for report in team.get("/reports")["items"]] == ["2027-03-08T09:00:00Z"]


def test_a_misspelt_scheme_is_refused_and_not_taken_for_no_tls(site, mailbox):
    misspelt = mailbox.settings["smtp_url"].replace("smtp:", "smtp+tls:")
    with pytest.raises(Unavailable, match="must look like"):
        site.run(try_server(Settings(**mailbox.settings | {"smtp_url": misspelt})))
