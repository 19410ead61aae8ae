import type { JSX } from 'preact';
import { Link } from 'wouter-preact';
import type { Broker } from '../api/types.ts';
import { CopyButton } from '../ui/code.tsx';
import { NAVIGATION, type Section } from './navigation.tsx';
import { ThemeButton } from './theme.tsx';

export function Logo(): JSX.Element {
  const { href } = document.querySelector<HTMLLinkElement>('link[rel=icon]')!;
  return <img src={href} alt="" width={26} height={26} />;
}

interface Props {
  current: Section | undefined;
  broker: Broker | undefined;
  isReachable: boolean;
}

export function Sidebar({ current, broker, isReachable }: Props): JSX.Element {
  return (
    <header class="sidebar">
      <Link href="/" class="brand" aria-label="Ottla">
        <Logo />
        <span>Ottla</span>
      </Link>
      <nav aria-label="Sections">
        {NAVIGATION.map(({ heading, sections }) => (
          <div key={heading} class="nav-group">
            {heading && <div class="nav-heading">{heading}</div>}
            {sections.map(({ path, label, icon: Icon }) => (
              <Link key={path} href={path} aria-current={path === current?.path ? 'page' : undefined}>
                <Icon />
                <span>{label}</span>
              </Link>
            ))}
          </div>
        ))}
      </nav>
      <div class="sidebar-foot">
        {broker && (
          <div class="broker-address">
            <span class={`dot ${isReachable ? 'ok' : 'danger'}`} />
            <code class="ellipsis">{broker.brokers.join(',')}</code>
            <CopyButton text={broker.brokers.join(',')} label="Copy the bootstrap servers" />
          </div>
        )}
        <div class="broker-version">
          <span>{broker && `Ottla ${broker.version} · ${broker.profile}`}</span>
          <ThemeButton />
        </div>
      </div>
    </header>
  );
}
