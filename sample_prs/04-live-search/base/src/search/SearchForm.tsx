export function SearchForm() {
  return (
    <form action="/search" role="search">
      <label htmlFor="q">Search products</label>
      <input id="q" name="q" type="search" />
      <button type="submit">Search</button>
    </form>
  );
}
