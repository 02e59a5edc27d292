function(...args){let result;function r(t,a){if(origin!==t)throw new Error(`the browser opened ${origin} in its place`);for(let{name:e,value:o}of a)localStorage.setItem(e,o);return Array.from({length:localStorage.length},(e,o)=>localStorage.key(o)??"").toSorted().map(e=>({name:e,value:localStorage.getItem(e)}))}result=r.apply(null,args);
return result}
