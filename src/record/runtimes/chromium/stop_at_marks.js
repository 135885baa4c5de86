// Runs in each page and worker before its own scripts. It stops the thread inside every
// performance.mark that is to get a heap snapshot. `mark_stops.cc` knows the names used here.
{
  const wanted = new RegExp('PATTERN', 'su');
  const { apply } = Reflect;
  Performance.prototype.mark = new Proxy(Performance.prototype.mark, {
    apply: function tracelodeMark(mark, performance, values) {
      /** @type {PerformanceMark} */
      const entry = apply(mark, performance, values);
      // eslint-disable-next-line no-debugger
      if (wanted.test(entry.name)) debugger;
      return entry;
    },
  });
}
