"""A map of the network's embedding, with clusters found from the data alone."""

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from frbtriage.population.sample import ONE_OFF, REPEATER

FEWEST_BURSTS = 10
UNCLUSTERED = 0
_MOST_MAPPED = 3000  # further bursts join their nearest neighbour among these
_DIMENSIONS = 10


def map_embeddings(embeddings: np.ndarray) -> pd.DataFrame:
    """`x`, `y` and `cluster` for each burst. Clusters count from 1 by falling size.

    They are found in the embedding, not on the map, since t-SNE can tear one cloud into islands.
    """
    rng = np.random.default_rng(0)
    points = normalize(embeddings.astype(float))
    points += 1e-6 * rng.standard_normal(points.shape)  # copies of one burst must not have zero distance
    points = PCA(min(_DIMENSIONS, *points.shape), random_state=0).fit_transform(points)
    chosen = points[np.sort(rng.permutation(len(points))[:_MOST_MAPPED])]
    places = TSNE(perplexity=min(30, (len(chosen) - 1) / 3), max_iter=500, random_state=0).fit_transform(chosen)
    smallest = max(5, len(chosen) // 50)
    labels = HDBSCAN(min_cluster_size=smallest, min_samples=min(smallest - 2, 10), copy=True).fit_predict(chosen)
    nearest = NearestNeighbors(n_neighbors=1).fit(chosen).kneighbors(points, return_distance=False)[:, 0]
    found = pd.Series(labels[nearest])
    numbers = {label: number for number, label in enumerate(found[found >= 0].value_counts().index, 1)}
    cluster = found.map(numbers).fillna(UNCLUSTERED).astype(int)
    return pd.DataFrame({"x": places[nearest, 0], "y": places[nearest, 1], "cluster": cluster})


def describe_clusters(bursts: pd.DataFrame, types: tuple[str, ...]) -> pd.DataFrame:
    """A row for each cluster: what it holds, and its median parameters."""
    rows = [
        {"cluster": cluster, "count": len(members)}
        | {f"type_{name}": int((members["type"] == name).sum()) for name in types}
        | {
            "repeaters": int((members["repetition"] == REPEATER).sum()),
            "one_offs": int((members["repetition"] == ONE_OFF).sum()),
        }
        | members[["snr", "width_ms", "peak_freq_mhz", "n_components"]].median().add_prefix("median_").to_dict()
        for cluster, members in bursts.groupby("cluster")
    ]
    return pd.DataFrame(rows)
