/** Shows how to connect to this broker, with code to paste. */
import './home.css';
import { Download } from 'lucide-preact';
import type { JSX } from 'preact';
import { storedToken } from '../../api/token.ts';
import type { Broker } from '../../api/types.ts';
import { Button, Segmented } from '../../ui/button.tsx';
import { CodeBlock, CopyButton } from '../../ui/code.tsx';
import { saveFile } from '../../ui/download.ts';
import { Card, Facts } from '../../ui/page.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { SNIPPETS } from './snippets.ts';

function Copyable({ text, label }: { text: string; label: string }): JSX.Element {
  return (
    <span class="connect-fact">
      <code>{text}</code>
      <CopyButton text={text} label={`Copy ${label}`} />
    </span>
  );
}

function Choice(props: {
  label: string;
  options: string[];
  value?: string;
  onChange: (value: string) => void;
}): JSX.Element | null {
  const { label, options, value, onChange } = props;
  if (options.length < 2) return null;
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

export function Connect({ broker }: { broker: Broker }): JSX.Element {
  const [snippetId, setSnippetId] = useUrlState('code');
  const [listenerName, setListenerName] = useUrlState('listener');
  const [wantedMechanism, setMechanism] = useUrlState('mechanism');
  const { listeners } = broker.nodes[0]!;
  const listener = listeners.find(({ name }) => name === listenerName) ?? listeners[0]!;
  const addresses = broker.nodes.map((node) => node.listeners[listeners.indexOf(listener)]!.address);
  const { saslMechanisms } = listener;
  const mechanism = saslMechanisms.includes(wantedMechanism) ? wantedMechanism : saslMechanisms[0];
  const snippet = SNIPPETS.find(({ id }) => id === snippetId) ?? SNIPPETS[0]!;
  const code = snippet.write({ listener, addresses, mechanism });
  const variables = [...new Set(code.match(/KAFKA_\w+/g))];
  return (
    <Card
      title="Connect a client"
      summary="Any Kafka client works. It appears on the map as soon as it writes or reads."
      padded
    >
      <Facts
        items={[
          [
            'Bootstrap servers',
            <Copyable key="servers" text={addresses.join(',')} label="the bootstrap servers" />,
          ],
          [
            'Schema registry',
            <>
              <Copyable text={`${location.origin}/registry`} label="the registry's URL" />
              {storedToken() !== null && (
                <p class="muted small">
                  It takes HTTP Basic: a user's login, or any name with the console's token.
                </p>
              )}
            </>,
          ],
          listener.protocol !== 'PLAINTEXT' && [
            'Security',
            [listener.protocol, mechanism].filter(Boolean).join(', '),
          ],
          listener.requiresClientCertificate && [
            'Client certificate',
            'Put your key and its certificate into client.pem.',
          ],
          variables.length > 0 && ['Variables to set', <code key="variables">{variables.join(', ')}</code>],
        ]}
      />
      <div class="row connect-choices">
        <Segmented
          label="Client"
          options={SNIPPETS.map(({ id, label }) => [id, label] as const)}
          value={snippet.id}
          onChange={setSnippetId}
        />
        <Choice
          label="Listener"
          options={listeners.map(({ name }) => name)}
          value={listener.name}
          onChange={setListenerName}
        />
        <Choice label="SASL mechanism" options={saslMechanisms} value={mechanism} onChange={setMechanism} />
        {listener.hasGeneratedCertificate && (
          <Button icon={Download} onClick={() => saveFile('ca.pem', new Blob([broker.ca]))}>
            Download ca.pem
          </Button>
        )}
      </div>
      <CodeBlock text={code} label="the code" />
    </Card>
  );
}
