import type { JSX } from 'preact';
import { Route, Switch } from 'wouter-preact';
import { NotFound } from '../../ui/page.tsx';
import { TopicList } from './list.tsx';
import { TopicPage } from './topic.tsx';

export function TopicsSection(): JSX.Element {
  return (
    <Switch>
      <Route path="/topics" component={TopicList} />
      <Route path="/topics/:name/:tab?">
        {({ name, tab = '' }) => <TopicPage key={name} name={name} tab={tab} />}
      </Route>
      <Route component={NotFound} />
    </Switch>
  );
}
