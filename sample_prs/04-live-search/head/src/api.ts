export interface Product {
  id: number;
  name: string;
}

async function get<T>(path: string, params: Record<string, string> = {}): Promise<T> {
  const response = await fetch(`/api${path}?${new URLSearchParams(params)}`);
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return response.json();
}

export const getProduct = (id: number) => get<Product>(`/products/${id}`);

export const searchProducts = (query: string) => get<Product[]>("/search", { q: query });
