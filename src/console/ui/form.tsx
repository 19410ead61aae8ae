import './form.css';
import { Search } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';

/** Labels the one input, select or textarea inside it. */
export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <p class="muted small">{hint}</p>}
    </div>
  );
}

interface CheckboxProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Checkbox({ label, checked, onChange }: CheckboxProps): JSX.Element {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

/** The box that narrows a list while the user types. */
export function FilterInput({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}): JSX.Element {
  return (
    <div class="filter-input">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </div>
  );
}

/** Tells whether any of the texts contains what the user has typed into a filter, in any case. */
export const matchesFilter = (filter: string, ...texts: (string | null | undefined)[]): boolean =>
  texts.some((text) => (text ?? '').toLowerCase().includes(filter.trim().toLowerCase()));
