import './text.css';
import { Check, Copy } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { IconButton } from './button.tsx';

const COPIED_MS = 1500;

/** `navigator.clipboard` does not exist at an address such as http://kafka:7092, so the text goes through a copy event. */
function copy(text: string): void {
  const supply = (event: ClipboardEvent): void => {
    event.clipboardData!.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', supply);
  document.execCommand('copy');
  document.removeEventListener('copy', supply);
}

export function CopyButton({ text, label }: { text: string; label: string }): JSX.Element {
  const [isCopied, setCopied] = useState(false);
  function onClick(): void {
    copy(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return <IconButton icon={isCopied ? Check : Copy} label={isCopied ? 'Copied' : label} onClick={onClick} />;
}

/** `label` says what the text is, as in "the schema". */
export function CodeBlock({ text, label }: { text: string; label: string }): JSX.Element {
  return (
    <div class="code-block">
      <pre tabIndex={0}>{text}</pre>
      <CopyButton text={text} label={`Copy ${label}`} />
    </div>
  );
}
