import { render } from "preact";

render(<h1>pier</h1>, document.body);
