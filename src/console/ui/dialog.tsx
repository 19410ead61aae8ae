/** Modal dialogs. The browser's own element keeps the focus inside, closes on Escape, and gives the focus back. */
import './dialog.css';
import { useMutation } from '@tanstack/preact-query';
import { X } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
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

/** Tells a callback that runs later whether its dialog is still rendered. */
function useIsOpen(): { readonly current: boolean } {
  const isOpen = useRef(true);
  useLayoutEffect(() => () => void (isOpen.current = false), []);
  return isOpen;
}

/** A dialog is open for as long as it is rendered. */
export function Dialog({ title, wide, onClose, children }: DialogProps): JSX.Element {
  const [ref, id, isOpen] = [useRef<HTMLDialogElement>(null), useId(), useIsOpen()];
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    return () => dialog.close();
  }, []);
  // A record or a schema takes long to type, so one stray Escape must not discard it.
  const [draft, setDraft] = useState<'none' | 'typed' | 'warned'>('none');
  function onCancel(event: Event): void {
    // A file input also sends this event, when its own dialog is cancelled.
    if (draft !== 'typed' || event.target !== ref.current) return;
    event.preventDefault();
    setDraft('warned');
  }
  return (
    <dialog
      ref={ref}
      class="dialog"
      data-wide={wide}
      aria-labelledby={id}
      onClose={() => isOpen.current && onClose()}
      onCancel={onCancel}
      onInput={({ target }) => target instanceof HTMLTextAreaElement && setDraft('typed')}
    >
      <h2 id={id} class="clamped">
        {visible(title)}
      </h2>
      {draft === 'warned' && <Notice tone="warn">Press Escape again to discard what you have typed.</Notice>}
      {children}
      <IconButton icon={X} label="Close" onClick={onClose} />
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  /** A verb and its object, such as "Create topic". */
  submitLabel: string;
  /** Set this if submitting destroys data. The title must then name what is lost. Cancel has the focus, and Enter in a field does not submit. */
  destructive?: boolean;
  canSubmit?: boolean;
  /** A button at the other end of the foot. */
  otherAction?: ComponentChildren;
  /**
   * Resolves with the message that reports its success. If it rejects, the dialog shows the error and keeps the input.
   * If it resolves with nothing, the dialog stays open, and the form must show why.
   */
  onSubmit: (form: FormData) => Promise<string | undefined>;
}

export function FormDialog(props: FormDialogProps): JSX.Element {
  const { submitLabel, destructive, canSubmit = true, otherAction, onSubmit, onClose, children } = props;
  const isOpen = useIsOpen();
  const { mutate, error, isPending } = useMutation({
    mutationFn: onSubmit,
    onSuccess(message) {
      if (message === undefined) return;
      toast(message);
      if (isOpen.current) onClose();
    },
    onError: ({ message }) => isOpen.current || toast(message, 'danger'),
    onSettled: () => void refresh(),
  });
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    if (!isPending && canSubmit) mutate(new FormData(event.currentTarget as HTMLFormElement));
  }
  function ignoreEnter(event: KeyboardEvent): void {
    if (event.key === 'Enter' && (event.target as Element).matches('input, select')) event.preventDefault();
  }
  return (
    <Dialog {...props}>
      <form onSubmit={submit} onKeyDown={destructive ? ignoreEnter : undefined}>
        <div class="dialog-body stack">{children}</div>
        <div class="dialog-foot">
          {error && <Notice tone="danger">{error.message}</Notice>}
          {otherAction && <div class="grow">{otherAction}</div>}
          <Button autoFocus={destructive} onClick={onClose}>
            Cancel
          </Button>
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
