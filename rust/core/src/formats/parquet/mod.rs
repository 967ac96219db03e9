//! Concepts as Parquet files: the parts of a result folder.

mod encoder;

use std::ops::Range;
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

pub use encoder::Labels;

use crate::bits::vectorized;
use crate::concepts::{Concepts, Mined};
use crate::context::check_indices;
use crate::{Context, Error, Job, Result, SetList};

/// A row group holds at most this many concepts, and about this many names. That bounds the
/// writer's memory.
const ROW_GROUP_ROWS: u64 = 1 << 16;
const ROW_GROUP_ENTRIES: usize = 1 << 21;

fn invalid(error: ParquetError) -> Error {
    Error::Invalid(format!("could not encode Parquet: {error}"))
}

/// The columns that all parts of one folder have.
pub struct Columns {
    context: Context,
    /// The name of the column of attributes.
    name: String,
    attributes: Labels,
    /// Present if extents are written.
    objects: Option<Labels>,
}

impl Columns {
    pub fn new(
        context: Context,
        name: String,
        attributes: Labels,
        objects: Option<Labels>,
    ) -> Result<Self> {
        let fits_objects = |objects: &Labels| objects.len() == context.n_objects();
        if attributes.len() != context.n_attributes() || !objects.iter().all(fits_objects) {
            return Err(Error::Invalid("the names do not fit the context".into()));
        }
        Ok(Self {
            context,
            name,
            attributes,
            objects,
        })
    }

    fn schema(&self) -> String {
        let intent = self.attributes.field(&self.name);
        let extent = self.objects.as_ref().map(|names| names.field("extent"));
        let extent = extent.unwrap_or_default();
        format!("message concepts {{ {intent} required int64 support; {extent} }}")
    }
}

/// One Parquet file, produced a row group at a time.
pub struct PartWriter {
    columns: Arc<Columns>,
    mined: Mined,
    /// Those that were last taken from `mined`, and how many of them are written.
    concepts: Concepts,
    n_written: usize,
    /// `None` once the footer is out.
    file: Option<SerializedFileWriter<Vec<u8>>>,
    encoder: encoder::Encoder,
}

impl PartWriter {
    /// `mined` must be of the columns' context. `tags` are the footer's keys and values.
    pub fn new(columns: Arc<Columns>, mined: Mined, tags: Vec<(String, String)>) -> Result<Self> {
        let tags = tags
            .into_iter()
            .map(|(key, value)| KeyValue::new(key, value));
        let properties = WriterProperties::builder()
            .set_key_value_metadata(Some(tags.collect()))
            .build();
        let file = parse_message_type(&columns.schema())
            .and_then(|schema| {
                SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())
            })
            .map_err(invalid)?;
        Ok(Self {
            columns,
            mined,
            concepts: Concepts::default(),
            n_written: 0,
            file: Some(file),
            encoder: encoder::Encoder::default(),
        })
    }

    pub fn has_extents(&self) -> bool {
        self.columns.objects.is_some()
    }

    /// The next stretch of the file, which is empty once all of it is out. Extents need a job.
    pub fn next_bytes(&mut self, job: Option<&Job>) -> Result<Vec<u8>> {
        let Some(mut file) = self.file.take() else {
            return Ok(Vec::new());
        };
        if self.n_written == self.concepts.len() {
            self.mined.take(ROW_GROUP_ROWS, &mut self.concepts)?;
            let largest = vectorized(
                #[inline(always)]
                || {
                    self.concepts
                        .intents
                        .items()
                        .iter()
                        .copied()
                        .reduce(u32::max)
                },
            );
            check_indices(largest.as_slice(), self.columns.attributes.len())?;
            self.n_written = 0;
        }
        let rows = self.next_rows();
        if !rows.is_empty() {
            self.n_written = rows.end;
            let intents = self.concepts.intents.view().slice(rows.clone());
            let extents = match job.filter(|_| self.has_extents()) {
                Some(job) => self.columns.context.extents(intents, job)?,
                None => SetList::default(),
            };
            self.write_row_group(&mut file, rows, &extents)
                .map_err(invalid)?;
        }
        if self.n_written == self.concepts.len() && self.mined.is_empty() {
            return file.into_inner().map_err(invalid);
        }
        let bytes = std::mem::take(file.inner_mut());
        self.file = Some(file);
        Ok(bytes)
    }

    fn next_rows(&self) -> Range<usize> {
        if !self.has_extents() && self.concepts.intents.items().len() <= ROW_GROUP_ENTRIES {
            return self.n_written..self.concepts.len();
        }
        let (mut end, mut n_entries) = (self.n_written, 0);
        while end < self.concepts.len() && n_entries < ROW_GROUP_ENTRIES {
            n_entries += 1 + self.concepts.intents.get(end).len();
            if self.has_extents() {
                n_entries += self.concepts.supports[end] as usize;
            }
            end += 1;
        }
        self.n_written..end
    }

    fn write_row_group(
        &mut self,
        file: &mut SerializedFileWriter<Vec<u8>>,
        rows: Range<usize>,
        extents: &SetList,
    ) -> parquet::errors::Result<()> {
        let leaves = file.schema_descr().columns().to_vec();
        let mut group = file.next_row_group()?;

        let intents = self.concepts.intents.view().slice(rows.clone());
        let (bytes, chunk) = (self.encoder).lists(intents, &self.columns.attributes, &leaves[0])?;
        group.append_column(&bytes, chunk)?;

        let (bytes, chunk) = (self.encoder).numbers(&self.concepts.supports[rows], &leaves[1])?;
        group.append_column(&bytes, chunk)?;

        if let Some(objects) = &self.columns.objects {
            let (bytes, chunk) = self.encoder.lists(extents.view(), objects, &leaves[2])?;
            group.append_column(&bytes, chunk)?;
        }
        group.close()?;
        Ok(file.flush()?)
    }
}
