import { useEffect, useState } from "react";

import { type Product, searchProducts } from "../api";
import { highlight } from "./highlight";

export function LiveSearch() {
  const [query, setQuery] = useState("");
  const [results, setResults] = useState<Product[]>([]);

  useEffect(() => {
    if (query.length < 2) {
      setResults([]);
      return;
    }
    searchProducts(query).then(setResults);
  }, [query]);

  return (
    <div className="live-search">
      <input value={query} onChange={(event) => setQuery(event.target.value)} />
      {results.map((product) => (
        <div
          key={product.id}
          onClick={() => location.assign(`/products/${product.id}`)}
          dangerouslySetInnerHTML={{ __html: highlight(product.name, query) }}
        />
      ))}
    </div>
  );
}
