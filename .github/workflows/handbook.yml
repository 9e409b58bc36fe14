# Publishes the handbook on GitHub Pages when started by hand. In the repository's settings, set Pages to GitHub Actions.
name: Publish the handbook
on: workflow_dispatch
permissions:
  contents: read
  pages: write
  id-token: write
concurrency: pages
jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: ./run snakemake handbook
      - uses: actions/upload-pages-artifact@v3
        with:
          path: results/handbook/site
      - id: deployment
        uses: actions/deploy-pages@v4
