import { render } from "preact";
import { App } from "./shell/app.tsx";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/drawings.css";

render(<App />, document.getElementById("console") as HTMLElement);
