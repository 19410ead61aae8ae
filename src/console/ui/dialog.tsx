/** Modal dialogs. The browser's own element keeps the focus inside, closes on Escape, and gives the focus back. */
import './dialog.css';
import { useMutation } from '@tanstack/preact-query';
import { X } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { refresh } from '../api/queries.ts';
import { Button, IconButton } from './button.tsx';
import { visible } from './format.ts';
import { Notice } from './states.tsx';
import { toast } from './toasts.tsx';

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

/** A dialog is open for as long as it is rendered. */
export function Dialog({ title, wide, onClose, children }: DialogProps): JSX.Element {
  const [ref, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    return () => dialog.close();
  }, []);
  return (
    <dialog ref={ref} class="dialog" data-wide={wide} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{visible(title)}</h2>
      {children}
      <IconButton icon={X} label="Close" onClick={onClose} />
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  /** A verb and its object, such as "Create topic". */
  submitLabel: string;
  /** Set this if submitting destroys data. The title must then name what is lost, and Cancel comes first for the keyboard. */
  destructive?: boolean;
  canSubmit?: boolean;
  /** Resolves with the message that reports its success. If it rejects, the dialog shows the error and keeps the input. */
  onSubmit: (form: FormData) => Promise<string>;
}

export function FormDialog(props: FormDialogProps): JSX.Element {
  const { submitLabel, destructive, canSubmit = true, onSubmit, onClose, children } = props;
  const { mutate, error, isPending } = useMutation({
    mutationFn: onSubmit,
    onSuccess: (message) => (toast(message), onClose()),
    onSettled: () => void refresh(),
  });
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    if (!isPending && canSubmit) mutate(new FormData(event.currentTarget as HTMLFormElement));
  }
  return (
    <Dialog {...props}>
      <form onSubmit={submit}>
        <div class="dialog-body stack">{children}</div>
        <div class="dialog-foot">
          {error && <Notice tone="danger">{error.message}</Notice>}
          <Button onClick={onClose}>Cancel</Button>
          <Button
            type="submit"
            variant={destructive ? 'danger' : 'primary'}
            disabled={!canSubmit}
            aria-busy={isPending}
          >
            {submitLabel}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

/** Returns what the user has typed into the input of this name. */
export const textOf = (form: FormData, name: string): string => (form.get(name) as string | null) ?? '';
