import { LiveSearch } from "./search/LiveSearch";

export function Header() {
  return (
    <header>
      <a href="/">Storefront</a>
      <LiveSearch />
      <a href="/basket">Basket</a>
    </header>
  );
}
