# Fails when tonight's checkpoint is broken, or over 20 points worse. The summary holds no prompt and no output.
name: Arena
on:
  schedule:
    - cron: "0 3 * * *"
jobs:
  verdict:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      ARENA_URL: ${{ vars.ARENA_URL }}
      ARENA_TOKEN: ${{ secrets.ARENA_TOKEN }}
      CHECKPOINT: nightly-${{ github.run_number }}
    steps:
      - uses: actions/checkout@v4
      - name: Install Arena
        # The address of your copy of Arena: git+https://…, or a wheel.
        run: pipx install "${{ vars.ARENA_SOURCE }}"
      # Your own step goes here. It writes tonight.jsonl, with a `prompt_id` and an `output` on each line.
      - name: Post the checkpoint
        run: arena import chat tonight.jsonl --variant "$CHECKPOINT" --series nightly --waiting
      - name: Compare it with production
        run: >
          arena compare chat "$CHECKPOINT" production --margin 20 --wait --allow-undecided --markdown
          >> "$GITHUB_STEP_SUMMARY"
