"""What the gait page adds to the style of `charts.markup`, whose own charts have an id and keep their look."""

from ..charts.chart import COLOURS

STYLE = (
    f".left{{color:{COLOURS[0]}}}.right{{color:{COLOURS[1]}}}.walk{{color:{COLOURS[2]}}}.run{{color:{COLOURS[3]}}}"
    + """
.transitional{color:#e0a800}.other{color:#9aa1aa}
*{print-color-adjust:exact;-webkit-print-color-adjust:exact}
h1{margin-bottom:.2em}h1+p{margin-top:0;color:#565d66;overflow-wrap:anywhere}
h2{font-size:1.15em;margin:1.8em 0 .5em;padding-bottom:.25em;border-bottom:1px solid #dde0e4}
h3{font-size:1em;margin:.9em 0 .3em}h2,h3,.legend{break-after:avoid}
section,figure,tr{break-inside:avoid}section.long{break-inside:auto}
dl{display:grid;grid-template-columns:repeat(auto-fit,minmax(8.8em,1fr));gap:.6em;margin:1.2em 0}
dl div{background:#f3f5f7;border-radius:6px;padding:.55em .8em}
dt,.note,.legend{font-size:.87em;color:#565d66}dd{margin:0}dd b{font-size:1.5em;font-weight:600}
.note,.legend{margin:.5em 0}.legend span{display:inline-block;margin-right:1.2em}
i{display:inline-block;width:1.3em;height:.8em;margin-right:.4em;vertical-align:middle;background:currentColor}
i.thin{height:4px}i.faint,i.stance{opacity:.35}
i.dash{height:0;background:none;border-top:3px dashed}i.dots{width:0;background:none;border-left:2px dotted}
i.strike,i.off,i.flat,i.heel_off{width:1px;height:16px;color:#20242a}i.strike{width:3px}
i.flat,i.heel_off{width:2px;background:linear-gradient(#20242a 50%,#dde0e4 50%)}i.heel_off{rotate:180deg}
svg{margin-top:.4em}:where(svg:not([id])) *{fill:currentColor}
:where(svg:not([id])) text{color:#565d66;font-size:12px;text-anchor:middle}.y{text-anchor:end}
.grid,.zero,.pelvis,.tick,.mean,.dots{fill:none;stroke:currentColor;vector-effect:non-scaling-stroke}
.grid{color:#e1e4e8}.zero{color:#9aa1aa}.pelvis{color:#565d66;stroke-width:1.3;stroke-dasharray:5 3}
.floor{background:#f8f9fa;border-radius:4px}.print{opacity:.8}.print.faint{opacity:.3}
.lanes{margin:0 1.2em 0 1.5em}.lanes>svg{overflow:visible}.lanes svg svg{height:100%}path.stance{opacity:.4}
.tick.strike{stroke-width:2.5}.tick.flat,.tick.heel_off{stroke-width:1.6}
.plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(17em,1fr));gap:.6em 1em}
figure{margin:0;max-width:26em}figcaption{font-size:.93em;text-align:center}figure svg{margin:0}
.spread{opacity:.18}.mean{stroke-width:2;stroke-linejoin:round}.right .mean{stroke-dasharray:6 4}
.dots{stroke-width:1.4;stroke-dasharray:2 3}
.wide{overflow-x:auto}table{width:100%;margin:0;font-size:.93em}th{vertical-align:bottom;font-weight:600}
th,td{padding:.25em .6em}.strides td{white-space:nowrap}.strides tr>:nth-child(2){text-align:left}
@media(max-width:30em){body{margin:1em auto}th,td{padding:.25em .3em}table{font-size:.83em}text{font-size:11px}}
@media print{dd b{font-size:1.2em}body{font-size:9.5pt;margin:0}
.wide{overflow:visible}.plots{grid-template-columns:repeat(3,1fr)}}
"""
)
