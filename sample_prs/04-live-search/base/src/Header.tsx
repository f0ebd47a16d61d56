import { SearchForm } from "./search/SearchForm";

export function Header() {
  return (
    <header>
      <a href="/">Storefront</a>
      <SearchForm />
      <a href="/basket">Basket</a>
    </header>
  );
}
