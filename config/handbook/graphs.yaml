# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  eight:
    data: data/examples/graphs/eight.csv
  six_pages:
    data: data/examples/graphs/six_pages.csv
  web:
    data: data/examples/graphs/eleven_pages.csv
  farmed_web:
    data: data/examples/graphs/link_farm.csv
  karate:
    data: data/examples/graphs/karate.csv
  novel:
    data: data/examples/graphs/les_miserables.csv
  geyser:
    data: data/examples/eda/faithful.csv
    columns:
      eruptions: {label: Eruption, unit: min}
      waiting: {label: Wait, unit: min}

eda:
  undirected: {method: graph_overview, table: eight, source: from, target: to}
  directed: {method: graph_overview, table: six_pages, source: from, target: to, directed: true}
  routes: {method: graph_distances, table: web, source: from, target: to, directed: true}
  random_graphs: {method: handbook.graphs.erdos_renyi}
  triangles: {method: triadic_closure, table: novel, source: from, target: to}
  brokers: {method: graph_betweenness, table: karate, source: from, target: to, edge_threshold: 0.05}
  members: {method: graph_centralities, table: karate, source: from, target: to}
  pages: {method: pagerank, table: web, source: from, target: to, verify: true}
  planted: {method: handbook.graphs.random_webs}
  trust: {method: pagerank, table: farmed_web, source: from, target: to, trusted: [page 1, page 2, page 3, page 4, page 5]}
  hubs: {method: graph_centralities, table: web, source: from, target: to, directed: true}

model:
  bisection: {method: fiedler_bisection, table: eight, source: from, target: to, parts: 3}
  club: {method: graph_communities, table: karate, source: from, target: to}
  removal: {method: handbook.graphs.removal_times}
  search: {method: modularity_search, table: karate, source: from, target: to}
  eruptions: {method: spanning_tree_clusters, table: geyser, columns: [eruptions, waiting]}
  cliques: {method: clique_communities, table: karate, source: from, target: to}
