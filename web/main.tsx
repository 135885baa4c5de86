/*! This page includes Preact, under the MIT licence. Copyright (c) 2015-present Jason Miller. */
import './styles/base.css';
import './styles/timeline.css';
import './styles/views.css';
import './styles/code.css';
import './styles/comparison.css';

import { render } from 'preact';

import { App } from './app';
import { ComparisonApp } from './comparison/comparison_app';
import { ask } from './server';

async function start(): Promise<void> {
  if (location.search === '?diff') {
    const comparison = await ask('comparison', {});
    document.title = 'Comparison · Tracelode';
    render(<ComparisonApp comparison={comparison} />, document.body);
  } else {
    const overview = await ask('overview', {});
    document.title = [overview.files[0], 'Tracelode'].filter(Boolean).join(' · ');
    render(<App overview={overview} />, document.body);
  }
}

start().catch((error: Error) => render(<p role="alert">{error.message}</p>, document.body));
