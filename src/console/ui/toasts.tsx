/** Short messages about what an action has done. */
import './dialog.css';
import { X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { refresh } from '../api/queries.ts';
import { IconButton } from './button.tsx';
import { visible } from './format.ts';
import { Notice } from './states.tsx';

interface Toast {
  readonly tone: 'ok' | 'danger';
  readonly message: string;
}

const SHOWN_MS = 4000;
const MAX_TOASTS = 3;

export function toast(message: string, tone: Toast['tone'] = 'ok'): void {
  dispatchEvent(new CustomEvent<Toast>('toast', { detail: { tone, message: visible(message) } }));
}

/** Runs an action that needs no dialog. It resolves with the message that reports its success. */
export async function act(action: () => Promise<string>): Promise<void> {
  try {
    toast(await action());
  } catch (error) {
    toast((error as Error).message, 'danger');
  }
  await refresh();
}

export function Toasts(): JSX.Element {
  const [toasts, setToasts] = useState<Toast[]>([]);
  const dismiss = (gone: Toast): void => setToasts((shown) => shown.filter((each) => each !== gone));
  useEffect(() => {
    function show(event: Event): void {
      const { detail } = event as CustomEvent<Toast>;
      setToasts((shown) => [...shown.filter(({ tone }) => tone !== 'ok'), detail].slice(-MAX_TOASTS));
      // An error stays until the user has dismissed it.
      if (detail.tone === 'ok') setTimeout(() => dismiss(detail), SHOWN_MS);
    }
    addEventListener('toast', show);
    return () => removeEventListener('toast', show);
  }, []);
  return (
    <div class="toasts" aria-live="polite">
      {toasts.map((each) => (
        <Notice key={each} tone={each.tone}>
          {each.message}
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(each)} />
        </Notice>
      ))}
    </div>
  );
}
