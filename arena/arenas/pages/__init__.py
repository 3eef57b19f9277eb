from arena.arenas.pages import images, prompts, settings, variants

ROUTES = [*images.ROUTES, *prompts.ROUTES, *settings.ROUTES, *variants.ROUTES]
