import { useSearchParams } from 'wouter-preact';

/**
 * Keeps a piece of a view's state in the address, so that a reload or a copied link shows the same view. The empty string
 * stands for an absent parameter. A change replaces the history's entry, so that Back leaves the view.
 */
export function useUrlState(name: string): [string, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  function set(value: string): void {
    const next = new URLSearchParams(location.search);
    if (value === '') next.delete(name);
    else next.set(name, value);
    setParameters(next, { replace: true });
  }
  return [parameters.get(name) ?? '', set];
}
