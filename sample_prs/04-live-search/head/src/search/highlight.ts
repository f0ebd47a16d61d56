/** The name, with each occurrence of the query in bold. */
export function highlight(name: string, query: string): string {
  const pattern = new RegExp(query, "gi");
  return name.replace(pattern, (match) => `<b>${match}</b>`);
}
