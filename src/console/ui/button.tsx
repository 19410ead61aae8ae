import './button.css';
import type { LucideIcon } from 'lucide-preact';
import type { ButtonHTMLAttributes, JSX } from 'preact';

interface ButtonProps extends Omit<ButtonHTMLAttributes, 'size' | 'icon'> {
  /** A view has at most one primary button. `danger` is for the button that confirms a loss of data. */
  variant?: 'primary' | 'danger' | 'quiet';
  size?: 'small';
  icon?: LucideIcon;
}

export function Button({ variant, size, icon: Icon, children, ...rest }: ButtonProps): JSX.Element {
  return (
    <button type="button" class="button" data-variant={variant} data-size={size} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

/** A button without visible text. Its label is its tooltip and its name for screen readers. */
export function IconButton({
  label,
  ...rest
}: ButtonProps & { icon: LucideIcon; label: string }): JSX.Element {
  return <Button class="button icon-button" variant="quiet" aria-label={label} title={label} {...rest} />;
}

interface SegmentedProps<T> {
  label: string;
  options: readonly (readonly [value: T, label: string])[];
  value: T;
  onChange: (value: T) => void;
}

/** A choice of one among a few options, all of which stay visible. */
export function Segmented<T>({ label, options, value, onChange }: SegmentedProps<T>): JSX.Element {
  return (
    <div class="segmented" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={text} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}
