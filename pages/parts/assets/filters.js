// The fields of pages/parts/audit/filters.py. They are made once, so that an answer never undoes what is being typed.
export default ({ data, parentElement, setStateValue }) => {
  const bar = parentElement.querySelector(".rd-filters"), { hint, lists, chosen } = JSON.parse(data);
  const field = (tag, name, more) => bar.appendChild(Object.assign(document.createElement(tag), { ariaLabel: name }, more));
  if (!bar.firstChild) field("input", "Search", { placeholder: hint, value: chosen.Search, autocomplete: "off" });
  Object.entries(lists).forEach(([name, choices], n) => {
    const list = bar.children[n + 1] ?? field("select", name), options = [["", name], ...Object.entries(choices)];
    if (list.made === String(options)) return;
    list.replaceChildren(...options.map(([value, words]) => new Option(words, value)));
    Object.assign(list, { made: String(options), value: chosen[name] });
  });
  bar.onchange = () => setStateValue("chosen", Object.fromEntries([...bar.children].map((one) => [one.ariaLabel, one.value])));
};
