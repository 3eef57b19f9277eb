from arena.arenas.pages import files, prompts, settings, variants

ROUTES = [*files.ROUTES, *prompts.ROUTES, *settings.ROUTES, *variants.ROUTES]
