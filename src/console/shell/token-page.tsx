import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { refresh } from '../api/queries.ts';
import { storedToken, storeToken } from '../api/token.ts';
import { Button } from '../ui/button.tsx';
import { Field } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { Logo } from './sidebar.tsx';

/** Takes the place of every page while a secured broker refuses the console's token. */
export function TokenPage(): JSX.Element {
  const [text, setText] = useState('');
  const [isRefused, setRefused] = useState(storedToken() !== null);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    document.title = 'Token needed · Ottla';
    input.current!.focus();
  }, []);
  async function submit(): Promise<void> {
    // A header can hold only visible ASCII, and so does every token.
    storeToken((/[?&]token=([^&\s]+)/.exec(text)?.[1] ?? text).replace(/[^!-~]/g, ''));
    await refresh();
    setText('');
    setRefused(true);
  }
  return (
    <main class="token-page">
      <form class="card stack" onSubmit={(event) => (event.preventDefault(), void submit())}>
        <Logo />
        <h1>This broker needs its token</h1>
        <p class="muted">
          Open the link that the broker printed when it started, or paste it here. If the broker was started
          with <code>OTTLA_HTTP_TOKEN</code>, paste that value.
        </p>
        {isRefused && (
          <Notice tone="danger">The last token is not this broker's. A new process makes a new one.</Notice>
        )}
        <Field label="Link or token">
          <input
            type="password"
            required
            ref={input}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </Field>
        <Button type="submit" variant="primary">
          Open the console
        </Button>
      </form>
    </main>
  );
}
