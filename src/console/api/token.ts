/** A secured broker prints its token in the console's link. The browser keeps it, so that new tabs and reloads work. */
const STORAGE_KEY = 'ottla.token';

export const storedToken = (): string | null => localStorage.getItem(STORAGE_KEY);

export const storeToken = (token: string): void => localStorage.setItem(STORAGE_KEY, token);

/** Moves the token out of the address, so that a copied link or a screenshot does not give it away. */
export function takeTokenFromLink(): void {
  const url = new URL(location.href);
  const token = url.searchParams.get('token');
  if (token === null) return;
  storeToken(token);
  url.searchParams.delete('token');
  history.replaceState(null, '', url);
}
